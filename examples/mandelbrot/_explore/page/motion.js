// Composes the pans and zooms that the user makes, which are called motions.
//
// A motion takes the point p of the window to k p + (x, y). Points are measured from the window's centre, in heights of
// the window. Motions are always relative to a view, so doubles suffice at any depth: only the server has coordinates.

export const STILL = { k: 1, x: 0, y: 0 };

export const isStill = ({ k, x, y }) => k === 1 && x === 0 && y === 0;

export const shift = (x, y) => ({ k: 1, x, y });

export const zoomAbout = ({ x, y }, k) => ({ k, x: x * (1 - k), y: y * (1 - k) });

export const followedBy = (a, b) => ({ k: a.k * b.k, x: a.x * b.k + b.x, y: a.y * b.k + b.y });

export const inverse = ({ k, x, y }) => ({ k: 1 / k, x: -x / k, y: -y / k });

/** Returns a share of a motion, with the same fixed point, for animating it. */
export function partOf({ k, x, y }, share) {
  const along = Math.abs(k - 1) < 1e-9 ? share : (k ** share - 1) / (k - 1);
  return { k: k ** share, x: x * along, y: y * along };
}
