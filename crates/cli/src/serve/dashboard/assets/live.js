// Keeps #live up to date by asking for the page again. Without this, the page works as it was sent.

const EVERY_MS = 3000;
const PATIENCE_MS = 15000;

/**
 * Not `fetch`: parsing its text would need a Trusted Types policy, and the CSP has none.
 * @returns {Promise<Document | null>} null if the server did not answer with a page
 */
function loadAgain() {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("GET", location.href);
    request.setRequestHeader("Driveby-Refresh", "1");
    request.responseType = "document";
    request.timeout = PATIENCE_MS;
    request.onloadend = () => resolve(request.status === 200 ? request.responseXML : null);
    request.send();
  });
}

/**
 * Replaces what has changed, and leaves the keyboard on the link or the button that it was on.
 * @param {HTMLElement} live
 * @param {HTMLElement} fresh
 */
function update(live, fresh) {
  const isSelecting = !(getSelection()?.isCollapsed ?? true);
  if (isSelecting || live.isEqualNode(fresh)) return;
  const focused = live.contains(document.activeElement) ? document.activeElement : null;
  live.replaceChildren(...fresh.childNodes);
  const twin = [...live.querySelectorAll("a, button")].find((it) => it.isEqualNode(focused));
  if (twin instanceof HTMLElement) twin.focus({ preventScroll: true });
}

/**
 * @param {HTMLElement} live
 * @param {HTMLElement} trouble
 * @param {HTMLInputElement} isWanted
 */
async function follow(live, trouble, isWanted) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, EVERY_MS));
    if (document.hidden || !isWanted.checked) continue;
    const page = await loadAgain();
    trouble.hidden = page !== null;
    if (page === null) continue;
    const fresh = page.getElementById("live");
    // The session has ended, and this was the page for logging in.
    if (fresh === null) return location.reload();
    update(live, fresh);
  }
}

const [live, trouble, label] = ["live", "live-trouble", "live-switch"].map((id) =>
  document.getElementById(id),
);
const isWanted = label?.querySelector("input");
if (live && trouble && label && isWanted) {
  label.hidden = false;
  void follow(live, trouble, isWanted);
}
