// Type an actor, an organization or a category, with completion.

import { edit, requireClaim } from "./decisions.js";
import { desk } from "./desk.js";
import { fill, html } from "./dom.js";
import { insist } from "./server.js";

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
    this.searching = insist("GET", `names/${this.field}`, { typed }).then((found) => {
      if (typed !== this.input.value.trim()) return;
      Object.assign(this, { options: this.optionsFrom(found, typed), chosen: 0 });
      this.draw();
    });
  }

  optionsFrom(found, typed) {
    const held = this.field === "category" ? this.claim.categories ?? [] : [];
    const nearby = this.field === "actor" && !typed ? actorsOfArticle() : [];
    const known = [...nearby, ...found.filter(({ name }) => !nearby.some((each) => each.name === name))].slice(0, 8);
    const options = known.map((each) => ({ ...each, note: held.includes(each.name) ? "remove" : each.organization }));
    if (typed && !known.some(({ name, label }) => [name, label].includes(typed))) {
      options.push({ name: typed, note: "new" });
    }
    if (!typed && (held.length || this.claim[this.field])) options.push({ name: null, label: "None" });
    return options;
  }

  draw() {
    fill(this.list, this.options.map(({ name, label, note }, index) => html(
      "li",
      { role: "option", ariaSelected: index === this.chosen, onclick: () => this.onClick(index) },
      html("span", {}, label ?? name),
      html("small", {}, note ?? (label && name)),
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

  fieldsFor({ name, actor_kind = null, organization = null }) {
    if (this.field === "organization") return { organization: name };
    if (this.field === "actor") return name === this.claim.actor ? {} : { actor: name, actor_kind, organization };
    const held = this.claim.categories ?? [];
    return { categories: name && (held.includes(name) ? held.filter((code) => code !== name) : [...held, name]) };
  }
}

// The nearest before the cursor first: that is who "she" usually is.
function actorsOfArticle() {
  const { start } = requireClaim().claim;
  const named = desk.article.claims.filter(({ status, claim }) => claim.actor && status !== "rejected").map((each) => each.claim);
  const ordered = [...named.filter((each) => each.start <= start).reverse(), ...named];
  const options = ordered.map(({ actor, actor_kind, organization }) => ({ name: actor, actor_kind, organization }));
  return options.filter(({ name }, index) => options.findIndex((each) => each.name === name) === index);
}
