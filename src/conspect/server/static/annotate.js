// Turns selected or typed words into offsets of the document, and sends them as an annotation.
// The server counts code points and JavaScript counts UTF-16 units, hence the spreading.
"use strict";

const marker = document.getElementById("marker");
const { head, tail, label, kind } = marker.elements;
const selected = new Map(); // a field's span, for as long as nobody types in it

const lengthOf = (text) => [...text].length;
const textPieces = () => [...document.querySelectorAll("#text [data-at]")];

// Each UTF-16 unit that the page shows between two points of a piece, with its offset.
function unitsOf(piece, from = 0, to = piece.textContent.length) {
  let at = Number(piece.dataset.at) + lengthOf(piece.textContent.slice(0, from));
  return [...piece.textContent.slice(from, to)].flatMap((character) => {
    at += 1;
    return character.split("").map((unit) => ({ unit: /\s/.test(unit) ? " " : unit, at: at - 1 }));
  });
}

const textOf = (units) => units.map(({ unit }) => unit).join("");

function spanOf(units) {
  const solid = units.filter(({ unit }) => unit !== " ");
  return solid.length ? [solid[0].at, solid.at(-1).at + 1] : null;
}

function selectedUnits() {
  const selection = getSelection();
  if (selection.isCollapsed) return [];
  const range = selection.getRangeAt(0);
  return textPieces()
    .filter((piece) => range.intersectsNode(piece.firstChild))
    .flatMap((piece) =>
      unitsOf(
        piece,
        range.startContainer === piece.firstChild ? range.startOffset : 0,
        range.endContainer === piece.firstChild ? range.endOffset : undefined,
      ),
    );
}

function spanIn(field) {
  if (selected.has(field)) return selected.get(field);
  const units = textPieces().flatMap((piece) => unitsOf(piece));
  const words = field.value.trim();
  const at = words ? textOf(units).indexOf(words) : -1;
  if (at < 0) throw new Error(`This text does not hold “${words}”. Select the words instead.`);
  return spanOf(units.slice(at, at + words.length));
}

let target = head;
function takeSelection() {
  const units = selectedUnits();
  const span = spanOf(units);
  if (!span) return false;
  target.value = textOf(units).trim();
  selected.set(target, span);
  return true;
}

const wantsTail = () => kind.value === "relation" && head.value && !tail.value;

document.addEventListener("selectionchange", takeSelection);
document.addEventListener("pointerdown", (event) => {
  if (event.target.closest("#text") && event.detail < 2) target = wantsTail() ? tail : head;
});
document.addEventListener("mouseup", (event) => {
  if (event.target.closest("#text") && takeSelection() && !wantsTail()) {
    label.focus({ preventScroll: true });
    label.select();
  }
});

marker.addEventListener("input", (event) => {
  selected.delete(event.target);
  document.getElementById("tail").hidden = kind.value !== "relation";
  tail.required = kind.value === "relation";
});

marker.addEventListener("submit", (event) => {
  event.preventDefault();
  guarded(marker, async () => {
    const [start, end] = spanIn(head);
    await api("POST /api/annotations", {
      document: marker.dataset.document,
      kind: kind.value,
      label: label.value.trim(),
      start,
      end,
      tail: kind.value === "relation" ? spanIn(tail) : null,
    });
    head.value = tail.value = "";
    selected.clear();
    getSelection().removeAllRanges();
    await redraw();
  });
});
