// Searching lists of {start, end} that are sorted by start. No list is ever changed in place.

export const byStart = (a, b) => a.start - b.start || a.end - b.end;
export const middle = (span) => (span.start + span.end) / 2;
export const covers = (span, time) => span.start <= time && time < span.end;
export const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
export const toSpans = (pairs) => pairs.map(([start, end]) => ({ start, end })).sort(byStart);

/** `compute`, run once for each object that it is given. */
export function remembered(compute) {
  const known = new WeakMap();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key);
  };
}

/** The first index at which `passes` holds, given that it holds from there on. */
export function firstWhere(list, passes) {
  let [low, high] = [0, list.length];
  while (low < high) {
    const half = (low + high) >> 1;
    if (passes(list[half])) high = half;
    else low = half + 1;
  }
  return low;
}

/** For each span, the one that ends last among those so far. */
const lastToEnd = remembered((spans) => {
  let last = spans[0];
  return spans.map((span) => (last = span.end > last.end ? span : last));
});

export function between(spans, start, end) {
  const first = firstWhere(lastToEnd(spans), (span) => span.end > start);
  const last = firstWhere(spans, (span) => span.start > end);
  return spans.slice(first, last).filter((span) => span.end > start);
}

/** The shortest span that holds the time, or else the nearest one. */
export function nearest(spans, time) {
  const following = firstWhere(spans, (span) => span.start > time);
  const distance = (span) => Math.max(span.start - time, time - span.end, 0);
  return [...between(spans, time, time), lastToEnd(spans)[following - 1], spans[following]]
    .filter(Boolean)
    .sort((a, b) => distance(a) - distance(b) || a.end - a.start - (b.end - b.start))[0];
}

/** The stretches that at least `depth` of the spans cover. */
export function covered(spans, depth = 1) {
  const [starts, ends] = ["start", "end"].map((key) =>
    Float64Array.from(spans, (s) => s[key]).sort(),
  );
  const found = [];
  for (let index = 0; index + depth <= spans.length; index++) {
    const [start, end] = [starts[index + depth - 1], ends[index]];
    if (end <= start) continue;
    if (found.at(-1)?.end >= start) found.at(-1).end = end;
    else found.push({ start, end });
  }
  return found;
}
