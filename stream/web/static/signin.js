const form = document.querySelector("form");
const WRONG = "That is not the token.";

async function signIn(token) {
  if (!/^[ -~]+$/.test(token)) return WRONG; // a header could not carry it
  const reply = await fetch("/api/session", { method: "POST", headers: { Authorization: `Bearer ${token}` } });
  if (!reply.ok) return reply.status === 401 ? WRONG : (await reply.json()).detail;
  enter();
  return "";
}

function enter() {
  if (location.pathname === "/signin") location.replace("/");
  else location.reload();
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const problem = await signIn(form.token.value.trim()).catch(() => "farface does not answer.");
  form.querySelector(".error").textContent = problem;
  form.token.select();
});

// A link from another site arrives without the cookie, though the browser may hold one.
if (location.pathname === "/" && (await fetch("/api/session", { method: "POST" })).ok) {
  location.replace(`/?${location.search ? "" : "signed-in"}${location.hash}`); // a new address, or nothing would load
}
