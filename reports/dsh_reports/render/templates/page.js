// The page reads in full without this script, which adds filters, copying and the theme switch.
const filters = document.getElementById("filters");
const rows = [...document.querySelectorAll("[data-status]")];

function applyFilters() {
  const { text, status, level } = Object.fromEntries(new FormData(filters));
  for (const row of rows) {
    row.hidden = !(
      row.textContent.toLowerCase().includes(text.trim().toLowerCase()) &&
      (!status || row.dataset.status.split(" ").includes(status)) &&
      (!level || row.dataset.level === level)
    );
  }
  for (const area of document.querySelectorAll(".area")) {
    area.hidden = !area.querySelector("[data-status]:not([hidden])");
  }
  filters.querySelector("output").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} clauses`;
}

filters.hidden = false;
filters.addEventListener("input", applyFilters);
filters.addEventListener("submit", (event) => event.preventDefault());
applyFilters();

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== filters.elements.text) {
    event.preventDefault();
    filters.elements.text.focus();
  }
});

// A link to a clause wins over a filter that hides it.
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target?.hidden) {
    filters.reset();
    applyFilters();
    target.scrollIntoView();
  }
}
addEventListener("hashchange", () => reveal(location.hash));
document.addEventListener("click", (event) => reveal(event.target.closest("a")?.hash ?? ""));

const theme = document.getElementById("theme");
theme.hidden = false;
theme.ariaPressed = matchMedia("(prefers-color-scheme: dark)").matches;
theme.addEventListener("click", () => {
  const dark = theme.ariaPressed !== "true";
  theme.ariaPressed = dark;
  document.documentElement.style.colorScheme = dark ? "dark" : "light";
});

for (const button of document.querySelectorAll(".replay button")) {
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(button.previousElementSibling.textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}
