// A bundle of its own, loaded only when a script needs it.
import { transform } from "sucrase";

__whelk.stripTypes = (source, filePath, toCommonJS) =>
  transform(source, { filePath, transforms: toCommonJS ? ["typescript", "imports"] : ["typescript"], disableESTransforms: true, preserveDynamicImport: true }).code;
