// Building elements. Text only ever enters the page as text nodes, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function swatch(colour) {
  const made = element("i", { className: "swatch" });
  made.style.setProperty("--colour", colour);
  return made;
}

export const nameTag = (name) => element("bdi", { className: "name", title: name }, name);

export function icon(name) {
  const made = document.querySelector("button svg").cloneNode(true);
  made.firstChild.setAttribute("href", `#${name}`);
  return made;
}

/** Sets a canvas to its size on the screen, cleared; the context counts in CSS pixels. */
export function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const pixels = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) {
    [canvas.width, canvas.height] = pixels;
  }
  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  return { context, width, height };
}

const NOTICE_MILLISECONDS = 3500;
let noticeTimer;

export function notify(text) {
  byId("notice").textContent = text;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => byId("notice").replaceChildren(), NOTICE_MILLISECONDS);
}

export function clock(seconds, decimals = 0) {
  const scale = 10 ** decimals;
  const time = Math.floor(seconds * scale + 1e-6) / scale;
  const [hours, minutes] = [Math.floor(time / 3600), Math.floor(time / 60) % 60];
  const rest = (time % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

export const percent = (share, decimals = 0) => `${(100 * share).toFixed(decimals)}%`;

export const counted = (number, thing) => `${number} ${thing}${number === 1 ? "" : "s"}`;

export const fromBase64 = (text) =>
  Uint8Array.fromBase64?.(text) ?? Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
