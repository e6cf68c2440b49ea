import { keep, post, send } from "./outbox.js";

const TAIL_MS = 300; // People press Stop on the last syllable.
const LONGEST_MS = 55_000;
const RETRY_MS = 2000;
const POLL_MS = 500;

const element = (id) => document.getElementById(id);
const { speaker, say, state } = JSON.parse(element("facts").textContent);
const here = location.origin + location.pathname;
const sentence = element("sentence").textContent;
const player = new Audio();
let microphone, recorder, timer;
let turn = 0; // A verdict on an earlier take must not cover what is said about this one.

function show({ phrase, good, pending, heard, detail, marks }) {
  const lines = [say[phrase], heard && `${say.heard} ${heard}`, detail];
  element("status").textContent = lines.filter(Boolean).join("\n");
  element("status").className = good === undefined ? "" : good ? "good" : "bad";
  element("status").dataset.phrase = phrase;
  const parts = (marks ?? [[sentence, false]]).map(([text, marked]) =>
    Object.assign(document.createElement(marked ? "mark" : "span"), { textContent: text }),
  );
  element("sentence").replaceChildren(...parts);
  turn += 1;
  if (pending) awaitVerdict(turn);
}

async function awaitVerdict(mine) {
  while (mine === turn) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    const news = await fetch(`${here}/state`).then((response) => response.json(), () => null).catch(() => null);
    if (mine === turn && news?.phrase && news.phrase !== "offline" && !news.pending) show(news);
  }
}

async function openMicrophone() {
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  microphone = await navigator.mediaDevices.getUserMedia({ audio });
  const context = new AudioContext();
  const analyser = context.createAnalyser();
  context.createMediaStreamSource(microphone).connect(analyser);
  const samples = new Float32Array(analyser.fftSize);
  setInterval(() => {
    if (context.state === "suspended") context.resume();
    analyser.getFloatTimeDomainData(samples);
    element("level").value = 20 * Math.log10(Math.max(1e-3, ...samples.map(Math.abs)));
  }, 60);
}

async function start() {
  if (!navigator.mediaDevices) return show({ phrase: "insecure", good: false });
  try {
    if (!microphone?.active) await openMicrophone();
  } catch {
    return show({ phrase: "no-microphone", good: false });
  }
  player.pause();
  const chunks = [];
  recorder = new MediaRecorder(microphone, { audioBitsPerSecond: 128_000 });
  recorder.ondataavailable = (event) => chunks.push(event.data);
  recorder.onstop = () => finish(new Blob(chunks, { type: chunks[0]?.type }));
  recorder.start();
  timer = setTimeout(() => recorder.stop(), LONGEST_MS);
  label("stop");
  show({ phrase: "recording" });
}

async function stop() {
  show({ phrase: "saving" });
  await new Promise((resolve) => setTimeout(resolve, TAIL_MS));
  recorder.stop();
}

async function finish(audio) {
  clearTimeout(timer);
  label("retake");
  player.src = URL.createObjectURL(audio);
  element("play").disabled = false;
  await keep(`${here}/takes`, speaker, audio);
  flush();
}

const isRecording = () => recorder?.state === "recording";
let flushing = Promise.resolve();
let retry;

function flush() {
  const tell = (url, reply) => url === `${here}/takes` && !isRecording() && show(reply);
  flushing = flushing.then(async () => {
    clearTimeout(retry);
    if (!(await send(speaker, tell))) retry = setTimeout(flush, RETRY_MS);
  });
}

function label(phrase) {
  element("record").firstElementChild.textContent = say[phrase];
  element("record").classList.toggle("live", phrase === "stop");
}

let busy = false;

async function toggle() {
  if (busy) return;
  busy = true;
  await (isRecording() ? stop() : start()).finally(() => (busy = false));
}

function play() {
  if (!player.src || isRecording()) return;
  player.currentTime = 0;
  player.play();
}

element("record").onclick = toggle;
element("play").onclick = play;
element("report").onsubmit = async (event) => {
  event.preventDefault();
  show((await post(`${here}/report`, speaker, new URLSearchParams(new FormData(event.target)))).reply);
};

addEventListener("keydown", (event) => {
  if (event.target.closest("details")) return;
  // Submit belongs to Label Studio's page. It gets the keyboard on Ctrl, in time for the Enter.
  if (event.key === "Control" || event.key === "Meta") return isRecording() || busy || parent.focus();
  const action = { Space: toggle, KeyR: toggle, KeyP: play }[event.code];
  if (!action || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (!event.repeat) action();
});
// Otherwise a focused button would take the space bar as a second click.
addEventListener("keyup", (event) => event.code === "Space" && !event.target.closest("details") && event.preventDefault());

show(state);
flush();
window.focus();
navigator.permissions
  ?.query({ name: "microphone" })
  .then(({ state }) => state === "granted" && !microphone && openMicrophone())
  .catch(() => {});
