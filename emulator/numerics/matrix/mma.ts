import { cannotRun } from '../../../support/errors.js';
import { describeProfile, type Profile } from '../profile.js';
import { describeMmaForm, type Mma, type MmaForm } from './mma-form.js';

export function mmaFor(profile: Profile, form: MmaForm): Mma {
  throw cannotRun(
    'undefined-form',
    `${describeProfile(profile)} does not define ${describeMmaForm(form)}`,
  );
}
