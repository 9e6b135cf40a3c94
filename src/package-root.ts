import { dirname } from "node:path";

/** This file and the bundles in `dist/` are both one directory below the root. */
export const PACKAGE_ROOT: string = dirname(import.meta.dirname);
