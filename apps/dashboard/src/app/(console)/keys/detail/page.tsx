export { KeyPage as default } from '../../../../keys/key.page';

export const metadata = { title: 'Key' };
