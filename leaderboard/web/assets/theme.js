// The page follows the system's light or dark until the button says otherwise.
{
  const root = document.documentElement;
  root.style.colorScheme = localStorage.getItem("theme") ?? "";
  document.addEventListener("click", (event) => {
    if (event.target.id !== "theme") return;
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.style.colorScheme = (root.style.colorScheme || system) === "dark" ? "light" : "dark";
    localStorage.setItem("theme", root.style.colorScheme);
  });
}
