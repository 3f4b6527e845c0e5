// The console's only way to the server.

const READ_MILLISECONDS = 6000;
const WRITE_MILLISECONDS = 120000; // erasing and enrolling take their time
const SILENT = "farface does not answer.";

/** The address of an API path. Empty parameters are left out. */
export function url(path, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value != null && value !== ""));
  return `/api/${path}${query.size ? `?${query}` : ""}`;
}

/** Send JSON or a form, and return the JSON reply. A refusal throws with the server's reason and its `status`. */
export async function call(method, path, { query, body, signal } = {}) {
  const isJson = body !== undefined && !(body instanceof FormData);
  const content = isJson ? { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } } : { body };
  const limit = AbortSignal.timeout(method === "GET" ? READ_MILLISECONDS : WRITE_MILLISECONDS);
  let reply, text;
  try {
    reply = await fetch(url(path, query), { method, signal: signal ? AbortSignal.any([signal, limit]) : limit, ...content });
    text = await reply.text();
  } catch (error) {
    throw signal?.aborted ? error : new Error(SILENT);
  }
  if (reply.status === 401) location.reload(); // the server then shows the sign-in page
  if (reply.ok) return text ? JSON.parse(text) : null;
  const isOurs = reply.headers.get("Content-Type") === "application/json";
  const reason = reply.status === 413 ? "That is too large to send." : isOurs && JSON.parse(text).detail;
  throw Object.assign(new Error(reason || `The server answered ${reply.status}.`), { status: reply.status });
}

export const get = (path, query, signal) => call("GET", path, { query, signal });
export const shotUrl = (sighting) => (sighting.has_picture ? url(`sightings/${sighting.id}/picture`) : null);

export function formOf(fields) {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.append(name, value);
  return form;
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Call `step` again and again, with a pause between calls, while the page is in view. */
export async function poll(signal, milliseconds, step, onError) {
  while (!signal.aborted) {
    if (!document.hidden) await step().catch(onError);
    await pause(milliseconds);
  }
}
