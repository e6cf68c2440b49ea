// Takes wait here until the server has them, so that a reload or a dropped connection loses nothing.

// Also the whole outbox where a browser gives a frame no storage.
const inMemory = new Map();

const database = new Promise((resolve, reject) => {
  const opening = indexedDB.open("ccfqa");
  opening.onupgradeneeded = () => opening.result.createObjectStore("takes", { keyPath: "id" });
  opening.onsuccess = () => resolve(opening.result);
  opening.onerror = () => reject(opening.error);
});

async function stored(action) {
  try {
    const transaction = (await database).transaction("takes", "readwrite");
    const request = action(transaction.objectStore("takes"));
    return await new Promise((resolve, reject) => {
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error);
    });
  } catch {
    return [];
  }
}

export async function keep(url, speaker, audio) {
  const take = { id: Date.now(), url, speaker, audio };
  inMemory.set(take.id, take);
  await stored((takes) => takes.put(take));
}

// Sends the speaker's takes, oldest first. Tells `report` each reply, and returns whether all are gone.
export async function send(speaker, report) {
  for (const take of await stored((takes) => takes.getAll())) inMemory.set(take.id, take);
  const waiting = [...inMemory.values()].filter((take) => take.speaker === speaker).sort((a, b) => a.id - b.id);
  for (const take of waiting) {
    const { reply, settled } = await post(take.url, speaker, take.audio);
    if (settled) {
      inMemory.delete(take.id);
      await stored((takes) => takes.delete(take.id));
    }
    report(take.url, reply);
    if (!settled) return false;
  }
  return true;
}

// Settled means that sending it again would change nothing.
export async function post(url, speaker, body) {
  try {
    const response = await fetch(url, { method: "POST", headers: { "X-Speaker": speaker }, body });
    const reply = await response.json();
    const settled = response.ok || [409, 413, 422].includes(response.status);
    return { reply: response.ok ? reply : { phrase: reply.phrase ?? "offline", good: false }, settled };
  } catch {
    return { reply: { phrase: "offline", good: false }, settled: false };
  }
}
