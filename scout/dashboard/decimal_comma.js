// An English browser drops a comma that is typed into a number box, so a limit of 2,5% would
// become 25%. Make it a decimal point, unless it turns out to group thousands, as in 5,000.
{
  const insert = (text) => document.execCommand("insertText", false, text);
  const takesThousands = (box) => Number(box.max) >= 1000;
  let boxWithComma = null;

  // As properties, so that running this script again replaces the handlers.
  document.body.onbeforeinput = (event) => {
    const box = /** @type {HTMLInputElement} */ (event.target);
    if (box.type !== "number" || !event.data?.includes(",")) return;
    if (takesThousands(box) && /,\d{3}/.test(event.data)) return;
    event.preventDefault();
    insert(event.data.replace(",", "."));
    boxWithComma = box;
  };
  document.body.oninput = ({ target: box }) => {
    if (box !== boxWithComma || !takesThousands(box)) return;
    const grouped = boxWithComma.value.match(/^([1-9]\d*)\.(\d{3})$/);
    if (!grouped) return;
    boxWithComma.select();
    boxWithComma = null;
    insert(grouped[1] + grouped[2]);
  };
}
