// Every page works without this. It keeps lists fresh, and saves a few clicks.
const all = (selector) => document.querySelectorAll(selector);
const REFRESH_MS = 10_000;

for (const button of all("[data-print]")) button.addEventListener("click", () => print());

// A page that waits for an outcome reloads, unless the person has begun to type.
let hasTyped = false;
addEventListener("input", () => {
  hasTyped = true;
  for (const notice of all("[data-edited]")) notice.hidden = false;
});
if (all("[data-reload]").length) setTimeout(() => hasTyped || location.reload(), 2000);

for (const form of all("form[data-live]")) {
  const results = () => form.querySelector("#results");
  let latest = 0;

  async function load(page, headers = {}) {
    const own = ++latest;
    const body = new URLSearchParams([...new FormData(form), ["page", page]]);
    const response = await fetch(form.action, { method: "POST", body, headers }).catch(() => null);
    if (response?.status === 401) return location.assign("/login");
    form.querySelector("[data-stale]").hidden = Boolean(response?.ok);
    if (!response?.ok) return;
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("#results");
    if (own !== latest || fresh.isEqualNode(results())) return;
    const focused = results().contains(document.activeElement) && document.activeElement;
    results().replaceWith(fresh);
    const isSame = (each) => each.href === focused.href && each.textContent === focused.textContent;
    if (focused) [...fresh.querySelectorAll("a, button")].find(isSame)?.focus({ preventScroll: true });
  }

  let typing;
  form.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(() => load(0), 200);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    load(event.submitter?.value || 0);
  });
  setInterval(() => load(results().dataset.page, { "homeward-refresh": "1" }), REFRESH_MS);
}
