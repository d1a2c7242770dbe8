// Streamlit leaves the last screen up when its websocket closes. This script handles each cause:
// - Signed out: reload, which leads to the sign-in page, so that no student stays on the screen.
// - Sign-in expired: cover the screen, so that unsaved input survives a sign-in in another tab.
// - Reconnected: rerun, since the server may have restarted or erased a student.
// It runs again whenever `session` changes. scripts.py defines `session`.
const previousSession = window.tierwiseSession;
window.tierwiseSession = session;
if (previousSession && previousSession.userName !== session.userName) {
  location.reload();
} else if (previousSession?.signInId !== session.signInId) {
  document.querySelector("#expired")?.remove();
}

if (!previousSession) {
  const stateAttribute = "data-test-connection-state";
  let wasDisconnected = false;
  let isReloading = false;

  const createElement = (tag, properties) => Object.assign(document.createElement(tag), properties);

  const showExpiryNotice = () => {
    const {expiryNotice, signInLabel, signInUrl} = window.tierwiseSession;
    const notice = createElement("div", {id: "expired", role: "alert"});
    notice.append(
      createElement("p", {textContent: expiryNotice}),
      createElement("a", {textContent: signInLabel, href: signInUrl, target: "_blank"}),
    );
    document.body.append(notice);
  };

  const checkConnection = async () => {
    if (document.querySelector(`[${stateAttribute}="CONNECTED"]`)) {
      const refreshButton = document.querySelector(".st-key-hidden-refresh button:enabled");
      if (wasDisconnected && refreshButton) {
        wasDisconnected = false;
        refreshButton.click();
      }
      return;
    }
    wasDisconnected = true;
    const response = await fetch("/_stcore/health").catch(() => null);
    if (response?.status !== 401 || isReloading || document.querySelector("#expired")) return;
    if (response.headers.has(session.expiredHeader)) {
      showExpiryNotice();
    } else {
      isReloading = true;
      location.reload();
    }
  };

  const observerOptions = {subtree: true, attributeFilter: [stateAttribute, "disabled"]};
  new MutationObserver(checkConnection).observe(document.body, observerOptions);
  setInterval(checkConnection, 1000);
}
