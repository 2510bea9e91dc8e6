export { WelcomePage as default } from '../../session/welcome.page';

export const metadata = { title: 'Welcome' };
