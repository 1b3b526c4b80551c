// The bearer token. It stays in this tab, and leaves it only in the Authorization header.

const KEY = "kbqa-token";
const dialog = document.getElementById("token-dialog");
const input = document.getElementById("token");
const forget = document.getElementById("forget-token");
let entering = null;

export const token = () => sessionStorage.getItem(KEY);

/** Resolves to whether a token was entered. Requests that are refused together share one dialog. */
export function askForToken(reason) {
  entering ??= new Promise((resolve) => {
    document.getElementById("token-reason").textContent = reason;
    dialog.returnValue = "";
    dialog.onclose = () => {
      const entered = dialog.returnValue === "use";
      if (entered) sessionStorage.setItem(KEY, input.value.trim());
      input.value = "";
      forget.hidden = !token();
      entering = null;
      resolve(entered);
    };
    dialog.showModal();
  });
  return entering;
}

forget.hidden = !token();
forget.addEventListener("click", () => {
  sessionStorage.removeItem(KEY);
  location.reload();
});
