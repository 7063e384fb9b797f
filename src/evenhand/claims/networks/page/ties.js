// The ties of any period, by the same formulas as matrices.py.

const data = JSON.parse(document.getElementById("data").textContent);
const nodes = data.nodes.map((node, index) => ({ ...node, index, isColumn: index >= data.rows }));
const statements = data.statements.map(([row, column, polarity, quotation], index) => ({
  row, column, polarity, weight: data.weights?.[index] ?? 1, ...data.quotations[quotation],
}));

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) groups.get(key(item))?.push(item) ?? groups.set(key(item), [item]);
  return groups;
}

const weightOf = (said) => said.reduce((sum, { weight }) => sum + weight, 0);

// For each column, its rows with their statements for (p) and against (n).
function tally(said) {
  return [...groupBy(said, (each) => each.column)].map(([column, ofColumn]) =>
    [...groupBy(ofColumn, (each) => each.row)].map(([row, ofCell]) => {
      const [p, n] = [false, true].map((against) => weightOf(ofCell.filter((each) => each.polarity < 0 === against)));
      return { row, column, p, n };
    }).sort((a, b) => a.row - b.row));
}

function* twoModeTies(said, counts) {
  for (const { row, column, p, n } of tally(said).flat()) {
    const b = data.rows + column;
    const amount = { ignore: p + n, subtract: p - n, combine: (p >= 0.5) + 2 * (n >= 0.5) };
    const divisor = { no: 1, activity: counts[row], prominence: counts[b] };
    yield { a: row, b, weight: amount[data.stance] / divisor[data.normalize], opposed: n > p };
  }
}

function* oneModeTies(said, counts) {
  const pairs = new Map();
  const inBoth = (x, y) => x * Math.min(y, 1) + y * Math.min(x, 1);
  for (const cells of tally(said)) {
    cells.forEach((i, place) => {
      for (const j of cells.slice(place + 1)) {
        const key = i.row * data.rows + j.row;
        if (!pairs.has(key)) pairs.set(key, { a: i.row, b: j.row, agree: 0, clash: 0, shared: 0 });
        const pair = pairs.get(key);
        pair.agree += i.p * j.p + i.n * j.n;
        pair.clash += i.p * j.n + i.n * j.p;
        pair.shared += inBoth(i.p, j.p) + inBoth(i.n, j.n);
      }
    });
  }
  for (const { a, b, agree, clash, shared } of pairs.values()) {
    const amount = { ignore: agree + clash, congruence: agree, conflict: clash, subtract: agree - clash };
    const sum = counts[a] + counts[b];
    const divisor = { no: 1, average: sum / 2, cosine: counts[a] * counts[b], jaccard: agree + sum - shared };
    const opposed = data.stance === "conflict" || (data.stance !== "congruence" && clash > agree);
    yield { a, b, weight: amount[data.stance] / divisor[data.normalize], opposed };
  }
}

// The statements from one place up to another, each node's number of them, and the ties by strength.
function networkOf(from, to) {
  const said = statements.slice(from, to);
  const [counts, weights] = [nodes.map(() => 0), nodes.map(() => 0)];
  for (const { row, column, weight } of said) {
    for (const node of data.oneMode ? [row] : [row, data.rows + column]) {
      counts[node] += 1;
      weights[node] += weight;
    }
  }
  // Among equals, ties between the more active come first.
  const activity = (tie) => Math.min(counts[tie.a], counts[tie.b]);
  const ties = [...(data.oneMode ? oneModeTies : twoModeTies)(said, weights.map((weight) => Math.max(weight, 1)))]
    .filter((tie) => Math.abs(tie.weight) > 1e-13 && tie.weight >= (data.minWeight ?? -Infinity))
    .sort((x, y) => Math.abs(y.weight) - Math.abs(x.weight) || activity(y) - activity(x));
  return { said, counts, weights, ties };
}

function statementsOf(node, said) {
  return said.filter((each) => (node.isColumn ? data.rows + each.column : each.row) === node.index);
}

// By column, the statements that make up the tie between two nodes.
function statementsBehind(a, b, said) {
  if (!data.oneMode) return groupBy(statementsOf(b, statementsOf(a, said)), (each) => each.column);
  const both = said.filter((each) => each.row === a.index || each.row === b.index);
  const pairs = (one, other) => one.row !== other.row && one.column === other.column && ({
    congruence: one.polarity === other.polarity,
    conflict: one.polarity !== other.polarity,
  }[data.stance] ?? true);
  return groupBy(both.filter((one) => both.some((other) => pairs(one, other))), (each) => each.column);
}
