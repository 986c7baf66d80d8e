"""English inflections that no suffix rule undoes, each with its dictionary form."""


def _by_form(entries: str) -> dict[str, str]:
    """Commas part the entries. Each is a dictionary form and then its inflections."""
    return {form: base for base, *forms in map(str.split, entries.split(",")) for form in forms}


PAST = _by_form(
    """
    arise arose arisen, awake awoke awoken, bear bore born borne, beat beaten, become became,
    begin began begun, bend bent, bind bound, bite bit bitten, bleed bled, blow blew blown,
    break broke broken, breed bred, bring brought, build built, burn burnt, buy bought,
    catch caught, choose chose chosen, cling clung, come came, creep crept, deal dealt, dig dug,
    dive dove, do did done, draw drew drawn, dream dreamt, drink drank drunk, drive drove driven,
    dwell dwelt, eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought, find found,
    flee fled, fling flung, fly flew flown, forbid forbade forbidden, forget forgot forgotten,
    forgive forgave forgiven, forsake forsook forsaken, freeze froze frozen, get got gotten,
    give gave given, go went gone, grind ground, grow grew grown, hang hung, have had, hear heard,
    hew hewn, hide hid hidden, hold held, keep kept, kneel knelt, know knew known, lay laid,
    lead led, lean leant, leap leapt, learn learnt, leave left, lend lent, lie lain, light lit,
    lose lost, make made, mean meant, meet met, mimic mimicked, mow mown, panic panicked, pay paid,
    prove proven, ride rode ridden, ring rang rung, rise rose risen, run ran, say said,
    see saw seen, seek sought, sell sold, send sent, sew sewn, shake shook shaken, shear shorn,
    shed shed, shine shone, shoot shot, show shown, shrink shrank shrunk, sing sang sung,
    sink sank sunk, sit sat, slay slew slain, sleep slept, slide slid, sling slung, smell smelt,
    sneak snuck, sow sown, speak spoke spoken, speed sped, spell spelt, spend spent, spill spilt,
    spin spun, spit spat, spoil spoilt, spring sprang sprung, stand stood, steal stole stolen,
    stick stuck, sting stung, stink stank stunk, strew strewn, stride strode,
    strike struck stricken, string strung, strive strove striven, swear swore sworn, sweep swept,
    swell swollen, swim swam swum, swing swung, take took taken, teach taught, tear tore torn,
    tell told, think thought, throw threw thrown, traffic trafficked, tread trod trodden,
    wake woke woken, wear wore worn, weave wove woven, wed wed, weep wept, win won, wind wound,
    wring wrung, write wrote written
    """
)
PLURALS = _by_form(
    """
    addendum addenda, alveolus alveoli, amoeba amoebae, antenna antennae, atrium atria,
    automaton automata, axis axes, bacillus bacilli, bacterium bacteria, bronchus bronchi,
    cactus cacti, calf calves, cilium cilia, consortium consortia, curriculum curricula,
    ellipsis ellipses, equilibrium equilibria, erratum errata, extremum extrema,
    flagellum flagella, focus foci, formula formulae, fungus fungi, ganglion ganglia,
    genus genera, goose geese, hoof hooves, larva larvae, loaf loaves, locus loci, louse lice,
    maximum maxima, memorandum memoranda, metastasis metastases, millennium millennia,
    minimum minima, mitochondrion mitochondria, modulus moduli, nebula nebulae, nucleus nuclei,
    oasis oases, optimum optima, ovum ova, ox oxen, parenthesis parentheses, phylum phyla,
    polyhedron polyhedra, prosthesis prostheses, quantum quanta, radius radii, schema schemata,
    serum sera, simplex simplices, spectrum spectra, stoma stomata, stratum strata,
    supernova supernovae, syllabus syllabi, symposium symposia, taxon taxa, terminus termini,
    tetrahedron tetrahedra, torus tori, vertebra vertebrae, villus villi
    """
)
