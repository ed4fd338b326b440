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

// No run of letters may decide anything, so a decision's key only chooses its button, and
// Ctrl+Enter presses it.
function arm(button) {
  document.querySelector(".armed")?.classList.remove("armed");
  button?.classList.add("armed");
  const label = button?.firstChild.textContent.trim().toLowerCase();
  document.getElementById("key-hint").textContent = button ? `Ctrl+Enter to ${label}. Any other key cancels.` : "";
}

// A key works the control that names it: the one in the current row, or else the page's.
function press(key) {
  const row = document.activeElement.closest("[data-row]");
  if (key === "j" || key === "k") return moveAmongRows(key === "j" ? 1 : -1);
  if (key === "x") return row?.querySelector("[name=selected]")?.click();
  const control = all("[data-key]:not(:disabled)").find(
    (one) => one.dataset.key === key && [null, row].includes(one.closest("[data-row]")),
  );
  if (control?.matches("input, textarea")) return control.focus();
  if (control?.matches("[name=decision]")) return arm(control);
  // Following a link would lose a comment that has been typed.
  if (!control?.matches("a") || !all("[name=comment]").some((box) => box.value)) control?.click();
}

// A letter that closely follows another is part of a word, and no shortcut.
const WORD_GAP_MS = 700;
let wordGoesOnUntil = 0;

document.addEventListener("keydown", (event) => {
  if (!document.getElementById("key-hint") || ["Control", "Meta"].includes(event.key)) return;
  const armed = document.querySelector(".armed");
  arm(null);
  if (armed && event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    return armed.click();
  }
  const isTyping = event.target.matches("input:not([type=checkbox]), textarea, select");
  if (event.key === "Escape") wordGoesOnUntil = 0;
  if (isTyping && event.key === "Escape") return event.target.blur();
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  if (!/^\S$/u.test(event.key) || document.querySelector("dialog[open]")) return;
  const isInWord = event.timeStamp < wordGoesOnUntil;
  if (isInWord || !"jkx".includes(event.key)) wordGoesOnUntil = event.timeStamp + WORD_GAP_MS;
  if (!isInWord && preferences.get("keys") !== "off" && /^[jkxarcs/?]$/.test(event.key)) {
    event.preventDefault();
    if (!event.repeat || "jk".includes(event.key)) press(event.key);
  }
  // Tab leads from a comment to its buttons, where the space after a word would press one.
  if (event.target.matches("form button")) event.target.blur();
});

addEventListener("pointerdown", () => document.querySelector(".armed") && arm(null));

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
