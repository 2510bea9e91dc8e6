export { SignInPage as default } from '../../session/sign-in.page';

export const metadata = { title: 'Sign in' };
