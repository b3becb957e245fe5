// The help widget's one script tag. See docs/widget.md.

(() => {
  const script = document.currentScript;
  if (!(script instanceof HTMLScriptElement)) throw new Error('Load the Whorl widget without type="module".');
  const loading = import(new URL("widget/main.js", script.src).href);
  const mount = async () => (await loading).mount({ ...script.dataset });
  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", mount);
  else mount();
})();
