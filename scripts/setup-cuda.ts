/** Installs NVIDIA's compiler tools for the tests that use them. With --required, fails without. */
import { condaCommand, condaRoutes, followRoute, formatCommand } from '../support/install.js';
import { findCudaTool, managedCudaPrefix, type CudaTool } from './cuda-tools.js';

const TOOLS: readonly CudaTool[] = ['nvcc', 'ptxas', 'cuobjdump'];
const PACKAGES = ['cuda-nvcc-impl=13.0', 'cuda-cuobjdump=13.0', 'cuda-cudart-dev=13.0'];

function isInstalled(): boolean {
  return TOOLS.every(findCudaTool);
}

for (const route of condaRoutes(managedCudaPrefix(), PACKAGES)) {
  if (isInstalled()) break;
  console.log(`Some tests need ${TOOLS.join(', ')}, which will now be installed:`);
  await followRoute(route);
}

if (!isInstalled()) {
  const command = formatCommand(condaCommand('micromamba', managedCudaPrefix(), PACKAGES));
  console.log(
    `The tests that need ${TOOLS.join(', ')} will be skipped. To get them:\n  ${command}`,
  );
  if (process.argv.includes('--required')) process.exitCode = 1;
}
