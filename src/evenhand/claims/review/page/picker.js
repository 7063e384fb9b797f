// Type an actor, an organization or a concept, with completion.

import { edit, requireClaim } from "./decisions.js";
import { desk } from "./desk.js";
import { fill, html } from "./dom.js";
import { insist, session } from "./server.js";

export class Picker {
  constructor(field, onClick) {
    Object.assign(this, { field, onClick, claim: requireClaim().claim, options: [], chosen: 0 });
    this.list = html("ul", { role: "listbox" });
    this.input = html("input", { role: "combobox", ariaLabel: field, autocomplete: "off", spellcheck: false });
    Object.assign(this.input, { placeholder: "Type to find or add", oninput: () => this.search() });
    this.element = html("div", { id: "picker" }, this.input, this.list);
    this.search();
  }

  search() {
    const typed = this.input.value.trim();
    this.searching = insist("GET", `names/${this.field}`, { typed, article: desk.article.number }).then((found) => {
      if (typed !== this.input.value.trim()) return;
      Object.assign(this, { options: this.optionsFrom(found, typed), chosen: 0 });
      this.draw();
    });
  }

  optionsFrom(found, typed) {
    const held = this.field === "concept" ? this.claim.categories ?? [] : [];
    const nearby = this.field === "actor" ? actorsOfArticle(typed.toLowerCase()) : [];
    const known = [...nearby, ...found.filter(({ name }) => !nearby.some((each) => each.name === name))].slice(0, 8);
    const options = known.map((each) => ({ ...each, note: held.includes(each.name) ? "remove" : each.organization }));
    // Enter takes a name as it was typed. Only a codebook's concepts are meant when they are abridged.
    const same = options.findIndex(({ name, code }) => [name, code].some((each) => each?.toLowerCase() === typed.toLowerCase()));
    const isAbridged = this.field === "concept" && Object.hasOwn(session.project.codebook, options[0]?.name);
    if (same >= 0) options.unshift(...options.splice(same, 1));
    else if (typed) options.splice(isAbridged ? options.length : 0, 0, { name: typed, note: "new" });
    if (!typed && (held.length || this.claim[this.field])) options.push({ name: null, label: "None" });
    return options;
  }

  draw() {
    fill(this.list, this.options.map(({ name, label, code, note }, index) => html(
      "li",
      { role: "option", ariaSelected: index === this.chosen, onclick: () => this.onClick(index) },
      html("span", {}, label ?? name),
      html("small", {}, note ?? code),
    )));
  }

  // Letters come this way only if they were typed while the page was still busy.
  async press(key) {
    if (key.length === 1 || key === "Backspace") {
      this.input.value = key.length === 1 ? this.input.value + key : this.input.value.slice(0, -1);
      return this.search();
    }
    await this.searching;
    if (key === "Enter") return this.choose(this.chosen);
    if (key === "Escape") desk.picker = null;
    const step = { ArrowDown: 1, ArrowUp: -1 }[key] ?? 0;
    this.chosen = (this.chosen + step + this.options.length) % this.options.length || 0;
    this.draw();
  }

  async choose(index) {
    const option = this.options[index];
    desk.picker = null;
    if (option) await edit(this.fieldsFor(option));
  }

  fieldsFor(option) {
    const { name } = option;
    if (this.field === "organization") return { organization: name };
    if (this.field === "actor") return actorFields(this.claim, option);
    const held = this.claim.categories ?? [];
    return { categories: name && (held.includes(name) ? held.filter((each) => each !== name) : [...held, name]) };
  }
}

// An organization stays unless the new actor is known to have another, or it was the old actor itself.
export function actorFields(claim, { name, actor_kind = null, organization }) {
  if (name === claim.actor) return {};
  const own = claim.organization === claim.actor ? null : claim.organization;
  return { actor: name, actor_kind, organization: (claim.actor ? organization ?? own : own ?? organization) ?? null };
}

// The nearest before the cursor first: that is who "she" usually is.
function actorsOfArticle(typed) {
  const { start } = requireClaim().claim;
  const fits = ({ status, claim: { actor } }) => actor && (typed ? ` ${actor}`.toLowerCase().includes(` ${typed}`) : status !== "rejected");
  const named = desk.article.claims.filter(fits).map((each) => each.claim);
  const ordered = [...named.filter((each) => each.start <= start).reverse(), ...named];
  const options = ordered.map(({ actor, actor_kind, organization }) => ({ name: actor, actor_kind, organization }));
  return options.filter(({ name }, index) => options.findIndex((each) => each.name === name) === index);
}
