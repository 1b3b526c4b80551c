// The bearer tokens. They stay in this tab, and leave it only in the Authorization header.

const KEYS = { read: "kbqa-token", write: "kbqa-write-token" };
const dialog = document.getElementById("token-dialog");
const input = document.getElementById("token");
const forget = document.getElementById("forget-token");
let entering = null;

const kept = (need) => sessionStorage.getItem(KEYS[need]);

/** `need` is "read" or "write". The write token also reads, and may have been given when reading asked. */
export const token = (need) => kept(need) ?? kept(need === "read" ? "write" : "read");

/** Forgets a token that the server has refused for this need. Gives whether it was entered for that. */
export function discard(need, refused) {
  const isOwn = refused !== null && kept(need) === refused;
  if (isOwn) sessionStorage.removeItem(KEYS[need]);
  showForget();
  return isOwn;
}

/** Resolves to whether a token was entered. Requests that are refused together share one dialog. */
export function askForToken(need, reason) {
  entering ??= new Promise((resolve) => {
    document.getElementById("token-reason").textContent = reason;
    dialog.returnValue = "";
    dialog.onclose = () => {
      const entered = dialog.returnValue === "use";
      if (entered) sessionStorage.setItem(KEYS[need], input.value.trim());
      input.value = "";
      showForget();
      entering = null;
      resolve(entered);
    };
    dialog.showModal();
  });
  return entering;
}

function showForget() {
  forget.hidden = !token("read");
}

showForget();
forget.addEventListener("click", () => {
  for (const key of Object.values(KEYS)) sessionStorage.removeItem(key);
  location.reload();
});
