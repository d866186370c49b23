// Every link and menu only changes the address, which Dash then draws.
{
  const go = (href) => {
    const page = location.pathname;
    history.pushState(null, "", href);
    dispatchEvent(new PopStateEvent("popstate"));
    if (location.pathname !== page) scrollTo(0, 0);
  };

  document.addEventListener("click", (event) => {
    const link = event.target.closest("#page a[href]:not([download])");
    if (!link || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(link.href);
  });

  document.addEventListener("change", (event) => {
    if (event.target.matches(".picker select")) go(event.target.value);
  });

  const refuseOversized = (event) => {
    const box = event.target.closest("[data-max-bytes]");
    const file = (event.dataTransfer ?? event.target).files?.[0];
    if (box && file?.size > Number(box.dataset.maxBytes)) {
      dash_clientside.set_props("upload-result", { children: box.dataset.refusal, className: "notice refused" });
    }
  };
  for (const kind of ["change", "drop"]) document.addEventListener(kind, refuseOversized, true);
}
