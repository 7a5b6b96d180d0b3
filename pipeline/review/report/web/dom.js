// What the page knows, and how it makes elements. Strings only ever become text, never markup.

let { pack, session } = JSON.parse(document.getElementById("data").textContent);
const isServed = session !== null;

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const modulo = (value, size) => ((value % size) + size) % size;
const percent = (share) => `${(100 * share).toFixed(3)}%`;
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
const trackById = (id) => pack.tracks.find((track) => track.id === id);
const indexOf = ({ id }) => pack.tracks.findIndex((track) => track.id === id);
const tracksAfter = (track) => [...pack.tracks.slice(indexOf(track) + 1), ...pack.tracks.slice(0, indexOf(track))];

// `name` is a tag and its classes, like "button.main".
function make(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = ["svg", "path"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element[key] = value;
    else if (key === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, ...children);
}

function fill(element, ...children) {
  element.replaceChildren(...children.flat(3).filter(Boolean));
  return element;
}

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

let noticeTimer;

function notify(text, isTrouble = false) {
  setText(byId("notice"), text);
  byId("notice").classList.toggle("trouble", isTrouble);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => setText(byId("notice"), ""), isTrouble ? 10000 : 5000);
}
