// The console's only way to the server.

// An open page reuses the picture at an address, even an erased one. So photos get new addresses after each change
// made here, and in each view, which may follow a change made elsewhere.
let photoVersion = 0;
addEventListener("hashchange", () => photoVersion++);

/** The address of an API path. Empty parameters are left out. */
export function url(path, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value != null && value !== ""));
  return `/api/${path}${query.size ? `?${query}` : ""}`;
}

/** Send JSON or a form, and return the JSON reply. A refusal throws with the server's reason. */
export async function call(method, path, { query, body, signal } = {}) {
  const isJson = body !== undefined && !(body instanceof FormData);
  const content = isJson ? { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } } : { body };
  const reply = await fetch(url(path, query), { method, signal, ...content }).catch((error) => {
    throw signal?.aborted ? error : new Error("farface does not answer.");
  });
  if (method !== "GET") photoVersion++;
  if (reply.status === 401) location.reload(); // the server then shows the sign-in page
  if (reply.status === 413) throw new Error("That is too large to send.");
  if (!reply.ok) throw new Error((await reply.json().catch(() => ({}))).detail ?? `The server answered ${reply.status}.`);
  return reply.status === 204 ? null : reply.json();
}

export const get = (path, query, signal) => call("GET", path, { query, signal });
export const photoUrl = (personId, number = 1, version = photoVersion) => url(`people/${personId}/photos/${number}`, { version });
export const shotUrl = (sighting) => (sighting.has_picture ? url(`sightings/${sighting.id}/picture`) : null);

/** Call `step` again and again, with a pause between calls, while the page is in view. */
export async function poll(signal, milliseconds, step, onError) {
  while (!signal.aborted) {
    if (!document.hidden) await step().catch(onError);
    await new Promise((resolve) => setTimeout(resolve, milliseconds));
  }
}
