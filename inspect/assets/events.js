// Reads server-sent events. An EventSource would hide why a connection failed, and
// the position in a heartbeat.

import { request } from "./api.js";

const longestSilence = 45_000; // three of the server's heartbeats

// streamEvents calls hear with each message's {event, data, id}, until the stream
// ends or signal aborts it. It fails only if the stream does not start.
export async function streamEvents(route, params, signal, hear) {
  const silence = new AbortController();
  const watch = () => setTimeout(() => silence.abort(), longestSilence);
  let timer = watch();
  try {
    const response = await request(route, params, "text/event-stream", AbortSignal.any([signal, silence.signal]));
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = ""; ; ) {
      const { value, done } = await reader.read().catch(() => ({ done: true }));
      if (done || signal.aborted) return;
      clearTimeout(timer);
      timer = watch();
      const messages = (rest + value).split("\n\n");
      rest = messages.pop();
      for (const message of messages) hear(Object.fromEntries(message.split("\n").map((line) => line.split(/: (.*)/s))));
    }
  } finally {
    clearTimeout(timer);
  }
}
