import dataclasses
import inspect
import re
import sys

import conspect

NEED_NUMPY = {"Snapshot", "TermDocumentMatrix"}  # which `import conspect` must not load
SENT_BETWEEN_PEERS = {"Candidates", "PeerStatistics"}


def names_in(annotation):
    return set(re.findall(r"\b[A-Z]\w+", str(annotation)))


def test_the_types_that_verbs_return_are_exported():
    records = {
        name
        for module_name, module in list(sys.modules.items())
        if module_name.startswith("conspect.")
        for name, value in vars(module).items()
        if isinstance(value, type) and dataclasses.is_dataclass(value)
    }
    exported = [getattr(conspect, name) for name in conspect.__all__]
    methods = [value for name, value in inspect.getmembers(conspect.Library) if name[0] != "_"]
    annotations = [
        verb.__annotations__.get("return")
        for verb in exported + methods
        if inspect.isfunction(verb)
    ]
    for result in filter(dataclasses.is_dataclass, exported):
        annotations += [field.type for field in dataclasses.fields(result)]
    returned = set().union(*map(names_in, annotations)) & records
    assert returned - NEED_NUMPY - SENT_BETWEEN_PEERS <= set(conspect.__all__)
