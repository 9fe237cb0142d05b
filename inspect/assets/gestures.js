// What a mouse, a pen or a finger does on a chart.

import { clamp, timeAt } from "./time.js";
import { zoomTo } from "./zoom.js";

const leastBrush = 6; // pixels; anything shorter is a click
const leastSlide = 16; // pixels; within these, the browser has yet to decide whether a finger scrolls

// placeIn says where an event is in a chart, from 0 to 1 on each axis.
export function placeIn(chart, event) {
  const box = chart.getBoundingClientRect();
  return { x: clamp((event.clientX - box.left) / box.width, 0, 1), y: clamp((event.clientY - box.top) / box.height, 0, 1) };
}

// onGestures calls pick with each place that is pressed or dragged over. If
// brushes says so of the press, a drag marks a range of span() to zoom to instead.
export function onGestures(chart, { span, pick, brushes }) {
  const brush = chart.querySelector(".brush");
  let start = null; // of a brush
  let touch = null; // where a finger came down, until it is clear that it does not scroll

  const marked = (event) => [start.x, placeIn(chart, event).x].sort((a, b) => a - b);

  function stop() {
    start = touch = null;
    brush.hidden = true;
  }

  chart.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    chart.setPointerCapture(event.pointerId);
    if (brushes(event)) start = placeIn(chart, event);
    else if (event.pointerType !== "mouse") touch = event;
    else pick(placeIn(chart, event));
  });
  chart.addEventListener("pointermove", (event) => {
    if (!chart.hasPointerCapture(event.pointerId)) return;
    if (touch) {
      const [across, down] = [Math.abs(event.clientX - touch.clientX), Math.abs(event.clientY - touch.clientY)];
      if (across < leastSlide || across <= down) return;
      touch = null;
    }
    if (!start) return pick(placeIn(chart, event));
    const [left, right] = marked(event);
    brush.style.left = `${100 * left}%`;
    brush.style.width = `${100 * (right - left)}%`;
    brush.hidden = false;
  });
  chart.addEventListener("pointerup", (event) => {
    if (touch && Math.abs(event.clientY - touch.clientY) < leastSlide) pick(placeIn(chart, touch));
    if (!start) return stop();
    const [left, right] = marked(event);
    if ((right - left) * chart.clientWidth < leastBrush) pick(start);
    else zoomTo(timeAt(left, span()), timeAt(right, span()));
    stop();
  });
  chart.addEventListener("pointercancel", stop);
}
