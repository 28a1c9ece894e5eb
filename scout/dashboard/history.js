// A page writes its settings into its address as soon as it opens. Unless the user has done
// something since the last step, that is no new step, or Back would take two presses.
if (!Object.hasOwn(history, "pushState")) {
  let hasActed = false;
  for (const kind of ["pointerdown", "keydown", "click", "change", "drop"]) {
    addEventListener(kind, () => (hasActed = true), true);
  }
  addEventListener("popstate", () => (hasActed = false));
  history.pushState = (...step) => {
    History.prototype[hasActed ? "pushState" : "replaceState"].apply(history, step);
    hasActed = false;
  };
}
