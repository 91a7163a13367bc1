// Builds the .vsix from dist/.
import { createVSIX } from '@vscode/vsce';

await createVSIX({
  packagePath: 'xla-memory-inspector.vsix',
  dependencies: false,
  allowMissingRepository: true,
  rewriteRelativeLinks: false,
});
