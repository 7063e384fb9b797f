// The side panel: the coalitions, one coalition, one node, one tie, or what a search found.

const coloured = (coalition) => `--colour: ${colourOf(coalition)}`;
const stabilityOf = ({ stability }) => (stability === null ? "" : `stability ${stability.toFixed(2)}`);
const hasStances = statements.some(({ polarity }) => polarity);
const checkedShare = ({ checked }) => data.weights && `${Math.round(100 * checked)}% of its weight is checked`;
const isUnstable = ({ stability }) => stability !== null && stability < 0.6;
const remark = (...parts) => html("p", {}, html("small", {}, parts.filter(Boolean).join(" · ")));
const back = (text, selection) => html("button", { class: "link", click: () => select(selection) }, `← ${text}`);

// The first few of a long list, and a button for more.
function some(items, render, most) {
  const rest = items.slice(most);
  const more = html("button", { class: "link", click: () => more.replaceWith(...some(rest, render, 200)) },
    `Show ${rest.length > 200 ? "200 of " : ""}${rounded(rest.length)} more`);
  return [...items.slice(0, most).map(render), ...(rest.length ? [more] : [])];
}

function entry(node, figure, selection) {
  return html("button", { class: "entry", click: () => select(selection) },
    html("i", { class: "dot", style: coloured(node.coalition) }), html("span", {}, node.name), html("small", {}, figure));
}

function quotation({ column, polarity, text, actor, origin, unreviewed }) {
  const stance = { 1: "for", "-1": "against" }[polarity];
  return html("blockquote", { class: stance ?? "" },
    html("small", {}, actor && `${actor} `, html("b", {}, stance ?? "on"), ` ${data.columns[column]}`),
    html("p", {}, text),
    html("small", {}, origin, unreviewed && html("mark", {}, "unreviewed")));
}

// In a step of time, only those who spoke in it.
function membersOf(number, network) {
  const { counts, weights } = network;
  const members = nodes.filter((node) => node.coalition === number && !node.isColumn && (network === whole || counts[node.index]));
  return members.sort((a, b) => weights[b.index] - weights[a.index]);
}

// What a coalition's members said most often in the period shown.
function positions(number, { said }) {
  const balance = data.columns.map(() => 0);
  for (const { row, column, polarity, weight } of said) {
    if (nodes[row].coalition === number) balance[column] += weight * (hasStances ? polarity : 1);
  }
  const most = (sign) => [...balance.keys()].filter((column) => sign * balance[column] > 1e-9)
    .sort((a, b) => sign * (balance[b] - balance[a])).slice(0, 3).map((column) => data.columns[column]);
  return [[hasStances ? "For" : "On", most(1)], ["Against", most(-1)]].filter(([, names]) => names.length)
    .map(([stance, names]) => html("small", {}, html("b", {}, `${stance}: `), names.join("; ")));
}

function overview({ network }) {
  const alone = membersOf(0, network);
  return [
    html("h2", {}, counted(data.coalitions.length, "coalition")),
    remark("Click a coalition, a node or a tie to read what was said."),
    ...some(data.coalitions, (each) => {
      const members = membersOf(each.number, network);
      const names = members.slice(0, 3).map((node) => node.name).join(", ");
      return html("button", { class: "card", style: coloured(each.number), click: () => select({ coalition: each.number }) },
        html("strong", {}, `Coalition ${each.number}`, html("small", {}, stabilityOf(each), isUnstable(each) && html("mark", {}, "unstable"))),
        html("span", {}, names || "No member spoke in this period.", members.length > 3 && ` and ${rounded(members.length - 3)} more`),
        positions(each.number, network), network === whole && data.weights && html("small", {}, checkedShare(each)));
    }, 20),
    alone.length > 0 && html("h3", {}, "In no coalition"),
    ...some(alone, (node) => entry(node, "", { node }), 5),
  ];
}

function coalitionPanel({ network, coalition }) {
  const [about, members] = [data.coalitions[coalition - 1], membersOf(coalition, network)];
  return [
    back("All coalitions", {}),
    html("h2", {}, `Coalition ${coalition}`),
    remark(counted(members.length, "member") + (network === whole ? "" : " spoke in this period"), stabilityOf(about), checkedShare(about)),
    ...positions(coalition, network).map((each) => html("p", {}, each)),
    html("h3", {}, "Members"),
    ...some(members, (node) => entry(node, counted(network.counts[node.index], "statement"), { node }), 30),
  ];
}

function nodePanel({ network, node }) {
  const [ties, said] = [tiesOf(node, network), statementsOf(node, network.said)];
  return [
    back("All coalitions", {}),
    html("h2", {}, node.name),
    !node.isColumn && remark(node.coalition ? `Coalition ${node.coalition}` : "In no coalition", stabilityOf(node)),
    html("h3", {}, counted(ties.length, "tie")),
    ...some(ties, ({ a, b, weight }) => {
      const other = nodes[a === node.index ? b : a];
      return entry(other, rounded(weight), { node, tie: [node, other] });
    }, 8),
    html("h3", {}, counted(said.length, "statement")),
    ...some(said, quotation, 20),
  ];
}

function tiePanel({ network, node, tie: [a, b] }) {
  const tie = tiesOf(a, network).find((each) => each.a === b.index || each.b === b.index);
  const behind = [...statementsBehind(a, b, network.said)].sort(([, x], [, y]) => y.length - x.length);
  return [
    node ? back(node.name, { node }) : back("All coalitions", {}),
    html("h2", {}, `${a.name} and ${b.name}`),
    remark(tie ? `Weight ${rounded(tie.weight)}` : "No tie in this period"),
    ...behind.flatMap(([column, said]) => [
      data.oneMode && html("h3", {}, data.columns[column]),
      // Both sides are heard before either fills the panel.
      ...[...groupBy(said, (each) => each.row).values()].flatMap((own) => some(own, quotation, data.oneMode ? 3 : 30)),
    ]),
  ];
}

// Words may come in any order, and an initial stands for a name: "Tony Blair" finds "T Blair".
function search(text, { counts }) {
  const plain = (name) => name.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const wordsOf = (name) => plain(name).match(/[\p{L}\p{N}]+/gu) ?? [];
  const [phrase, wanted] = [plain(text.trim()), wordsOf(text)];
  const closeness = ({ name }) => {
    if (plain(name).includes(phrase)) return plain(name) === phrase ? 4 : 3;
    const own = wordsOf(name);
    const begins = (word) => own.some((each) => each.startsWith(word));
    const isInitial = (word) => name.match(/(?<!\p{L})\p{Lu}{1,3}(?!\p{L})/gu)?.some((each) => plain(each).includes(word[0]));
    if (!wanted.some(begins)) return 0;
    return wanted.every(begins) ? 2 : Number(wanted.every((word) => begins(word) || isInitial(word)));
  };
  const found = nodes.map((node) => [node, phrase ? closeness(node) : 0]).filter(([, rank]) => rank);
  return found.sort(([a, x], [b, y]) => y - x || counts[b.index] - counts[a.index]).map(([node]) => node);
}

function searchPanel({ network }, words) {
  const [found, { counts }] = [search(words, network), network];
  return [
    html("h3", {}, `${counted(found.length, "name")} found`),
    ...some(found, (node) => entry(node, counted(counts[node.index], "statement"), { node }), 30),
  ];
}

function drawPanel(view) {
  const words = byId("search").value.trim();
  const panel = words ? searchPanel : view.tie ? tiePanel : view.node ? nodePanel : view.coalition ? coalitionPanel : overview;
  byId("panel").replaceChildren(...panel(view, words).filter(Boolean));
}
