import { hashOf } from "../core/ids.ts";
import { conflict } from "../core/refusal.ts";
import type { Database } from "../database/schema.ts";
import type { PageContext, Values } from "./context.ts";
import { type Form, submit } from "./form.ts";
import { type Page, redirectWithNotice } from "./layout.ts";

/** A form that changes a row which somebody else may change too. */
export interface Edit {
  table: "user" | "agent";
  id: string;
  /** The row, as the form's values. */
  read(db: Database): Promise<Values>;
  write(db: Database, values: Values): Promise<unknown>;
  show(form: Form): Page;
  /** The page that says "Saved". */
  list: string;
}

export async function showEdit(db: Database, { read, show }: Edit): Promise<Response> {
  return show({ values: withShown(await read(db)) });
}

/** Saves the form, unless the row has changed since it was shown. Then it comes back with both sets of changes, to be checked. */
export function submitEdit(db: Database, context: PageContext, edit: Edit): Promise<Response> {
  let merged: Values | undefined;
  return submit(
    context,
    async (values) => {
      await db.transaction().execute(async (transaction) => {
        await transaction.selectFrom(edit.table).select("id").where("id", "=", edit.id).forUpdate().execute();
        const stored = withShown(await edit.read(transaction));
        if (values.shown === undefined || values.shown === stored.shown) return edit.write(transaction, values);
        merged = { ...stored, ...changesIn(values), shown: stored.shown };
        throw conflict(
          "Somebody changed this after you opened it, so nothing was saved.",
          "The form now has their changes and yours. Check it, and save again.",
        );
      });
      return redirectWithNotice(context, edit.list, "saved");
    },
    (form) => edit.show({ ...form, values: merged ?? form.values }),
  );
}

/** `shown` travels with the form, and holds a fingerprint of each value that it began with. */
function withShown(values: Values): Values {
  return { ...values, shown: Object.entries(values).map(fingerprint).join(" ") };
}

function changesIn(values: Values): Values {
  return Object.fromEntries(Object.entries(values).filter((field) => !values.shown?.includes(fingerprint(field))));
}

/** A browser sends each line break in its own way, which is no change of the user's. */
function fingerprint([name, value = ""]: [string, string | undefined]): string {
  return hashOf(`${name}=${value.replace(/\r\n?/g, "\n")}`).slice(0, 12);
}
