/** The token lives in this tab's session storage: a cookie would go to every port of this host. */

const KEY = "maa-notebook-token";

export function keepToken(token: string): void {
  try {
    sessionStorage.setItem(KEY, token);
  } catch {
    // The browser blocks storage, so a reload will ask for the token.
  }
}

function keptToken(): string {
  try {
    return sessionStorage.getItem(KEY) ?? "";
  } catch {
    return "";
  }
}

/** Returns the token in the address, or else the one from before a reload, and clears the address. */
export function takeToken(): string {
  const given = new URLSearchParams(location.search).get("token");
  history.replaceState(null, "", location.pathname);
  if (given) keepToken(given);
  return given || keptToken();
}

/** People paste the whole address as often as the token alone. */
export function tokenIn(pasted: string): string {
  const [, query] = pasted.trim().match(/^https?:\/\/[^?]*\?(.*)/) ?? [];
  return new URLSearchParams(query).get("token") ?? pasted.trim();
}
