export { KeysPage as default } from '../../../keys/keys.page';

export const metadata = { title: 'Keys' };
