// What the user has corrected in the preview's tables. It is sent as the load's mapping.

const tables = new Map();

export const hasCorrections = () => tables.size > 0;
export const correctionsOf = (table) => tables.get(table) ?? {};
export const mapping = () => ({ tables: Object.fromEntries(tables) });

export function correct(table, said) {
  tables.set(table, { ...correctionsOf(table), ...said });
}

export const forgetAll = () => tables.clear();

/** For tables that may be gone, and the links that lead to them. */
export function forget(gone) {
  for (const table of gone) tables.delete(table);
  for (const said of tables.values()) said.links &&= said.links.filter(({ table }) => !gone.includes(table));
}
