import { checkDump } from '../support/dump-checks';
import { EXAMPLE, FIXTURES, setsIn } from '../support/paths';

describe('real dumps', () => {
  for (const folder of [EXAMPLE, ...setsIn(FIXTURES)]) checkDump(folder);
});
