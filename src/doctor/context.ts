import type { Account } from "../selection/accounts.ts";
import type { Layer } from "../settings/layers/index.ts";
import type { View } from "../settings/view.ts";
import type { CatalogIndex } from "./catalog-index.ts";

/** What the checks of models and logins work on. */
export interface DoctorContext {
	/** The settings that are in force in the working directory. */
	view: View;
	/** `view`, and the settings that would be in force there once an undecided project is trusted. */
	localViews: readonly View[];
	/** Every layer, including the registry's entries for other directories. One may occur twice. */
	layers: readonly Layer[];
	/** The accounts that `layers` name. */
	accounts: readonly Account[];
	catalog: CatalogIndex;
}
