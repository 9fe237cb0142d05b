// A box that shows one of the state's times, and takes a typed one. The server
// reads the text, so it means here what it means to the rowstore command.

import { get } from "./api.js";
import { byId, onKeys, showNotice } from "./dom.js";
import { adjust, state, subscribe } from "./state.js";
import { timeline } from "./summary.js";
import { formatTime, integer } from "./time.js";

const boxes = [];

async function ask(text) {
  if (text.trim() === "") return { time: "" };
  const tl = timeline();
  if (!tl) return { refused: "There is no timeline." };
  return get("time", { timeline: tl.key, text }).catch((error) => ({ refused: error.message }));
}

// timeBox binds the input whose id is a key of the state. It calls choose with
// each time that is typed, or with null for an empty box.
export function timeBox(key, choose) {
  const input = byId(key);
  let draft = null; // stands for the typed text until that is taken or dropped

  function tell(refused = "", warning = "") {
    input.setCustomValidity(refused);
    showNotice(`${key}-notice`, refused, warning);
    byId(`${key}-notice`).classList.toggle("warning", !refused);
  }

  function draw() {
    const time = integer(state[key]);
    const text = time === null ? state[key] : formatTime(time, timeline()?.kind);
    if (!draft && input.value !== text) input.value = text;
  }

  function reset() {
    draft = null;
    tell();
    draw();
  }

  async function submit(take = choose) {
    const asked = (draft = {});
    const { time, warning, refused } = await ask(input.value);
    if (draft !== asked) return;
    if (!refused) {
      take(integer(time));
      reset();
    }
    tell(refused, warning);
  }

  // A link may hold any text that the box takes.
  function readURL() {
    draw();
    if (!draft && state[key] !== "" && integer(state[key]) === null && timeline()) submit((time) => adjust({ [key]: String(time ?? "") }));
  }

  input.addEventListener("input", () => {
    draft = {};
    tell();
  });
  input.addEventListener("blur", () => draft && input.validity.valid && submit());
  onKeys(input, () => ({ Enter: submit, Escape: reset }));
  subscribe([key, "timeline"], () => {
    reset();
    readURL();
  });
  boxes.push(readURL);
  return { reset };
}

// readTimesInURL needs the timeline's kind, so it follows each summary.
export const readTimesInURL = () => boxes.forEach((readURL) => readURL());
