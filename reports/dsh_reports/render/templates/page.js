// The page reads in full without this script, which adds search, copying and the theme switch.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// Search

const filters = document.getElementById("filters");
const items = all("[data-search]");
const texts = new Map(items.map((item) => [item, searchedText(item)]));

/** An item is found by its own words, and a clause also by those of its findings. */
function searchedText(item) {
  const findings = (item.dataset.findings ?? "").split(" ").filter(Boolean);
  const parts = [item, ...findings.flatMap((id) => withItsCase(document.getElementById(id)))];
  const copies = parts.map((part) => part.cloneNode(true));
  // These would match in every finding.
  for (const extra of copies.flatMap((copy) => all(".command, .case details, h5, .store", copy))) extra.remove();
  return [item.dataset.search, ...copies.map((copy) => copy.textContent)].join(" ").toLowerCase();
}

function withItsCase(finding) {
  const title = all("h3", finding.closest(".cause"));
  return [finding, ...title, ...all(":scope > .steps, :scope > pre", finding.parentElement)];
}

function applyFilters() {
  const { text, status, level } = Object.fromEntries(new FormData(filters));
  const words = text.toLowerCase().match(/\S+/g) ?? [];
  const has = (tags = "", wanted) => !wanted || tags.split(" ").includes(wanted);
  for (const item of items) {
    const isFound = words.every((word) => texts.get(item).includes(word));
    item.hidden = !(isFound && has(item.dataset.status, status) && has(item.dataset.level, level));
  }
  for (const group of all(".group")) group.hidden = !group.querySelector("[data-search]:not([hidden])");
  filters.elements.clear.disabled = !(text || status || level);
  filters.querySelector("output").value = ["cause", "clause"].map(count).filter(Boolean).join(", ");
}

function count(kind) {
  const ofKind = items.filter((item) => item.classList.contains(kind));
  const shown = ofKind.filter((item) => !item.hidden);
  return ofKind.length && `${shown.length} of ${ofKind.length} ${kind}${ofKind.length === 1 ? "" : "s"}`;
}

function clearFilters() {
  filters.reset();
  applyFilters();
}

filters.hidden = false;
filters.addEventListener("input", applyFilters);
filters.addEventListener("submit", (event) => event.preventDefault());
filters.elements.clear.addEventListener("click", () => {
  clearFilters();
  filters.elements.text.focus();
});
applyFilters();
// After Back, a browser fills the controls in again without an input event.
for (const name of ["pageshow", "popstate"]) addEventListener(name, () => setTimeout(applyFilters));

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && filters.contains(event.target)) clearFilters();
  if (event.key === "/" && event.target !== filters.elements.text) {
    event.preventDefault();
    filters.elements.text.focus();
  }
});

// A link wins over a filter that hides its target.
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target?.closest("[hidden]")) {
    clearFilters();
    target.scrollIntoView();
  }
}
addEventListener("hashchange", () => reveal(location.hash));
document.addEventListener("click", (event) => reveal(event.target.closest("a[href^='#']")?.hash ?? ""));

// Commands

/** The path as one word of a shell command, or nothing if cmd.exe and PowerShell would read it differently. */
function shellWord(url) {
  const path = (url.host && `//${url.host}`) + decodeURIComponent(url.pathname);
  if (!navigator.userAgent.includes("Windows")) {
    return /^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", `'\\''`)}'`;
  }
  return /[$`%“”„]/.test(path) ? "" : `"${path.replace(/^\/(?=\w:)/, "")}"`;
}

// The page knows where its folder is now, so a replay line can work from anywhere.
if (location.protocol === "file:") {
  for (const path of all(".beside-the-page .path")) {
    try {
      path.textContent = shellWord(new URL(path.textContent, location.href)) || path.textContent;
    } catch {
      // A folder's name is not UTF-8, so the path stays relative.
    }
  }
}

for (const button of all(".command button")) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    const command = button.previousElementSibling;
    try {
      await navigator.clipboard.writeText(command.textContent);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(command);
      button.textContent = "Selected: now copy it";
    }
    setTimeout(() => (button.textContent = "Copy"), 3000);
  });
}

// Theme

const theme = document.getElementById("theme");
theme.hidden = false;
theme.ariaPressed = matchMedia("(prefers-color-scheme: dark)").matches;
theme.addEventListener("click", () => {
  const dark = theme.ariaPressed !== "true";
  theme.ariaPressed = dark;
  document.documentElement.style.colorScheme = dark ? "dark" : "light";
});
