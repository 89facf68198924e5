// The keys. None decides anything alone: `a` only goes to the button.

function useKeys(move) {
  useLayoutEffect(() => {
    function onKey(event) {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      const dialog = document.querySelector("dialog");
      if (event.target.matches("input, textarea")) {
        if (event.key === "Escape" && !dialog && event.target.matches(".controls *"))
          document.querySelector(".pane h2").focus({ preventScroll: true });
        return;
      }
      const focus = (selector) => () => (dialog ?? document).querySelector(selector)?.focus();
      const keys = {
        "/": focus("#filter"),
        c: focus(".add"),
        r: focus(".decision textarea"),
        a: focus(".decision .primary"),
      };
      if (move && !dialog) Object.assign(keys, { j: () => move(1), k: () => move(-1) });
      if (!(event.key in keys)) return;
      event.preventDefault();
      keys[event.key]();
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });
}
