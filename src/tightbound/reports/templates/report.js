// The report reads without this script. It adds the filters, the copy buttons and the links' comforts.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

const form = document.querySelector("form.filters");
const plain = (text) => text.toLowerCase().replace(/[-_]/g, " ");
const fields = all("[name]", form);
const FILLER = /^(a|an|the|for|of|on|in|with|and|to|functions?)$/;

// A test for each word. A word and its number go together, as "Lecture 2" in "Lectures 1-2".
function wantedBy(query) {
  const phrases = plain(query).matchAll(/([a-z]{3,}?)s? +(\d+(?:\.\d+)?)(?!\S)|\S+/g);
  return [...phrases]
    .filter(([word]) => !FILLER.test(word))
    .map(([word, name, number]) => {
      if (!name) return (text) => text.includes(word.replace(/(?<=[a-z]{4})(['’]?s)$/, ""));
      const numbered = new RegExp(`${name}s? (\\d+ )?${number.replace(".", "\\.")}(?!\\d)`);
      return (text) => numbered.test(text);
    });
}

function filter() {
  const { words, kind, section } = Object.fromEntries(new FormData(form));
  const wanted = wantedBy(words);
  for (const group of all(".group")) {
    const rows = all(".row", group);
    for (const row of rows) {
      const text = plain(row.dataset.words);
      row.hidden = !(
        wanted.every((test) => test(text)) &&
        (!kind || row.dataset.kinds.split(" ").includes(kind)) &&
        (!section || section === group.dataset.section)
      );
    }
    group.hidden = rows.every((row) => row.hidden);
  }
  const [shown, total] = [all(".row:not([hidden])").length, all(".row").length];
  form.querySelector("output").value =
    shown === total ? "" : shown ? `${shown} of ${total} statements` : "No statement matches.";
}
form.hidden = all(".row").length < 2;
// The address holds the filters, so that they survive a reload and can be linked to.
form.addEventListener("input", () => {
  filter();
  const address = new URL(location);
  address.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  history.replaceState(history.state, "", address);
});
function restore() {
  const saved = new URLSearchParams(location.search);
  for (const field of fields) {
    field.value = saved.get(field.name) ?? "";
    if (field.selectedIndex < 0) field.value = "";
  }
  filter();
}
form.addEventListener("submit", (event) => event.preventDefault());
addEventListener("pageshow", restore);
addEventListener("popstate", restore);

for (const button of all(".copy button")) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    const text = button.previousElementSibling;
    try {
      await navigator.clipboard.writeText(text.textContent);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(text);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}

const missing = document.getElementById("page:missing");
const title = document.title;
function follow() {
  const target = document.querySelector(":target");
  const page = target ? (target.closest(".page") ?? target) : document.querySelector(".page");
  const heading = page.matches(".page:not(:first-child)") && page.querySelector("h1");
  document.title = heading ? `${heading.textContent} · ${title}` : title;
  for (const link of all(".top a")) link.ariaCurrent = link.hash === `#${page.id}` ? "page" : null;
  missing.hidden = Boolean(target) || !location.hash;
  missing.querySelector("code").textContent = location.hash.slice(1);
  document.links[history.state?.leftBy]?.focus({ preventScroll: true });
}
// Back returns the keyboard to the link by which the page was left.
addEventListener("click", ({ target }) => {
  const leftBy = [...document.links].indexOf(target.closest("a"));
  if (leftBy >= 0) history.replaceState({ leftBy }, "");
});
addEventListener("hashchange", follow);
addEventListener("pageshow", follow);
