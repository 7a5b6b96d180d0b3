// Keeps the page in step with the server, and says so when the pack changes under the listener.

const POLL_MS = 700;
const SLOW_MS = 1500;
const POLL_PATIENCE_MS = 4000;
const POST_PATIENCE_MS = 60000;
const GONE = "loopkiln review has stopped or is not answering, so nothing can be saved. Every decision that it confirmed is in the pack. If you start it again, open its new link.";
const SLOW = "Not saved yet: the server has not answered.";
// The decision that the server has not yet answered, if there is one.
let saving = null;
let isGone = false;

// Returns the server's answer, in which `said` is the reason for a refusal.
async function post(path, body) {
  try {
    const options = { method: "POST", body: JSON.stringify(body), signal: AbortSignal.timeout(POST_PATIENCE_MS) };
    return await (await fetch(path, options)).json();
  } catch {
    return { said: "The server did not answer." };
  }
}

async function save(decision) {
  notify("Saving…");
  saving = { isSlow: false };
  const timer = setTimeout(() => ((saving.isSlow = true), notify(""), drawSession()), SLOW_MS);
  const answer = await post("decide", decision);
  clearTimeout(timer);
  saving = null;
  if (!answer.said) setText(byId("changed"), "");
  if (answer.session) accept(answer, answer.said ? null : decision.track);
  drawSession();
  return answer;
}

async function poll() {
  const { revision } = session;
  try {
    const answer = await (await fetch(`state?since=${revision}`, { signal: AbortSignal.timeout(POLL_PATIENCE_MS) })).json();
    if (!saving && session.revision === revision) accept(answer);
    isGone = false;
  } catch {
    isGone = true;
  }
  drawSession();
  setTimeout(poll, POLL_MS);
}

// `ownId` is the track about which this tab has just decided.
function accept(answer, ownId) {
  const earlier = pack, isNews = answer.pack || `${answer.session.checking}` !== `${session.checking}`;
  session = answer.session;
  pack = answer.pack ?? pack;
  for (const old of answer.pack ? earlier.tracks : []) {
    const track = trackById(old.id), row = rows.get(old.id), news = whatChanged(old, track, row.takeName);
    if (!news) continue;
    Object.assign(row, { draft: null, wanted: null });
    if (old.id === ownId) continue;
    if (old.id !== lastHeard?.subject.track.id) notify(`${old.title}: ${news}.`);
    else loseLastHeard(`${old.title} changed while you were listening: ${news}.`);
  }
  if (isNews) draw();
}

// Says what has become of a track, and of the take in it that is on show. Returns nothing if neither changed.
function whatChanged(old, track, takeName) {
  if (!track) return "it has left pack.toml";
  if (track.seen > old.seen) return `${track.lastDecision}, elsewhere`;
  if (track.seen < old.seen) return `undone elsewhere: ${old.lastDecision}`;
  const [was, is] = [old, track].map(({ takes }) => takes.find((take) => take.name === takeName));
  if (was && was.sha256 !== is?.sha256) return `${takeName} ${is ? "now holds other audio" : "is gone"}`;
  if (was?.loop && was.loop.key !== is.loop?.key) return `${takeName} has another loop`;
  return was?.loop && is.trouble && was.trouble !== is.trouble && `${takeName} is out. ${is.trouble.slice(0, -1)}`;
}

function loseLastHeard(why) {
  stop();
  lastHeard = null;
  fill(byId("changed"), `${why} `, make("button.link", { onclick: () => setText(byId("changed"), "") }, "Dismiss"));
}

function drawSession() {
  const busy = session.usedBy && `The pack is in use by ${session.usedBy}. You can listen, and decide when it has finished.`;
  setText(byId("banner"), (saving?.isSlow && SLOW) || (isGone && GONE) || session.trouble || busy || "");
  const track = lastDecidedHere();
  Object.assign(byId("undo"), { disabled: !track, title: track ? `Undo in ${track.title}: ${track.lastDecision}` : "" });
}
