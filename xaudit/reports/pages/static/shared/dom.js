// Building elements. A string only ever becomes a text node, so no data can become markup.

export const data = JSON.parse(document.getElementById("data").textContent);

/** h("p.note", {title: "…", onclick() {…}}, "text", child, [more]); the attributes are optional. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value != null && value !== false)
      element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...nodes(children));
  return element;
}

/** Nested lists as one, without the gaps that `condition && child` leaves. */
export const nodes = (children) =>
  children.flat(Infinity).filter((each) => each != null && each !== false);

/** Fill an element anew, and give the keyboard's focus back to whatever takes the same id. */
export function refill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement.id;
  element.replaceChildren(...nodes(children));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}
