// Conveniences only: every page and form works without this script.
"use strict";

const root = document.documentElement;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// A browser may refuse storage, and then a choice lasts for one page.
const preferences = {
  get(name) {
    try { return localStorage.getItem(`skillyard-${name}`); } catch { return null; }
  },
  set(name, value) {
    try { localStorage.setItem(`skillyard-${name}`, value); } catch { /* See above. */ }
  },
};

// Before the first paint, which is why the script is not deferred.
root.classList.add("scripted");
if (preferences.get("theme")) root.dataset.theme = preferences.get("theme");

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  preferences.set("theme", root.dataset.theme === system ? "" : root.dataset.theme);
}

async function copy(button) {
  const code = button.previousElementSibling;
  getSelection().selectAllChildren(code);
  // Plain HTTP has no clipboard, and the text is then left selected.
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(code.textContent);
  button.textContent = "Copied";
  setTimeout(() => { button.textContent = "Copy"; }, 1500);
}

function showSelection(form) {
  const boxes = all("[name=selected]", form);
  const count = boxes.filter((box) => box.checked).length;
  const everything = form.querySelector("[data-selects-all]");
  everything.checked = count === boxes.length;
  everything.indeterminate = count > 0 && count < boxes.length;
  form.querySelector("[data-selected-count]").textContent = count ? `${count} selected` : "Select all";
  for (const button of all("[data-needs-selection]", form)) button.disabled = !count;
}

function moveAmongRows(step) {
  const rows = all("[data-row]");
  const at = rows.indexOf(document.activeElement.closest("[data-row]"));
  const row = rows[Math.max(at + step, 0)];
  row?.querySelector("a")?.focus({ preventScroll: true });
  row?.scrollIntoView({ block: "nearest" });
}

// A key works the control that names it: the one in the current row, or else the page's.
function press(key) {
  const row = document.activeElement.closest("[data-row]");
  if (key === "j" || key === "k") return moveAmongRows(key === "j" ? 1 : -1);
  if (key === "x") return row?.querySelector("[name=selected]")?.click();
  const control = all("[data-key]").find(
    (one) => one.dataset.key === key && [null, row].includes(one.closest("[data-row]")),
  );
  if (control?.matches("input, textarea")) control.focus();
  else control?.click();
}

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input:not([type=checkbox]), textarea, select");
  if (isTyping && event.key === "Escape") return event.target.blur();
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  if (preferences.get("keys") === "off" || document.querySelector("dialog[open]")) return;
  if (!/^[jkxarcs/?]$/.test(event.key)) return;
  event.preventDefault();
  // A key that is held down must not approve one version after another.
  if (!event.repeat || "jk".includes(event.key)) press(event.key);
});

document.addEventListener("click", (event) => {
  const control = event.target.closest("button, a");
  if (!control) return;
  const { dataset } = control;
  if ("switchesTheme" in dataset) switchTheme();
  if ("showsKeys" in dataset) document.getElementById("keys").showModal();
  if ("copy" in dataset) copy(control);
  if ("goesBack" in dataset && history.length > 1) {
    event.preventDefault();
    history.back();
  }
});

document.addEventListener("change", ({ target }) => {
  if ("enablesKeys" in target.dataset) preferences.set("keys", target.checked ? "on" : "off");
  if ("selectsAll" in target.dataset) {
    for (const box of all("[name=selected]", target.form)) box.checked = target.checked;
  }
  if (target.form?.matches("[data-selection]")) showSelection(target.form);
  if (target.form?.matches("[data-applies-itself]")) target.form.requestSubmit();
});

document.addEventListener("DOMContentLoaded", () => {
  for (const box of all("[data-enables-keys]")) box.checked = preferences.get("keys") !== "off";
  all("[data-selection]").forEach(showSelection);
  // On a phone the menu scrolls sideways.
  const current = document.querySelector(".sidebar [aria-current]");
  current?.parentElement.scrollTo(current.offsetLeft - innerWidth / 3, 0);
});

// Going back restores ticked boxes only after the page has loaded.
addEventListener("pageshow", () => all("[data-selection]").forEach(showSelection));
