import supertest from 'supertest';

export const PASSWORD = 'correct horse battery';

export const tokenOf = (link: string) => link.split('#')[1];

/** Keeps cookies between requests, as a browser does. */
export const newBrowser = (url: string) => supertest.agent(url);

/** A browser that has followed a one-time link and chosen `PASSWORD`. */
export async function followLink(url: string, link: string, fields = {}) {
  const browser = newBrowser(url);
  await browser
    .post('/v1/auth/links/redeem')
    .send({ token: tokenOf(link), password: PASSWORD, ...fields })
    .expect(200);
  return browser;
}
