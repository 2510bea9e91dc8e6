import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { Providers } from '../shell/providers';
import { APPLY_SAVED_THEME } from '../shell/theme';
import './theme.css';

export const metadata: Metadata = { title: { default: 'Weir', template: '%s · Weir' } };

export default function RootLayout({ children }: { children: ReactNode }): ReactNode {
  return (
    <html lang="en" suppressHydrationWarning>
      <head>
        <script dangerouslySetInnerHTML={{ __html: APPLY_SAVED_THEME }} />
      </head>
      <body>
        <Providers>{children}</Providers>
      </body>
    </html>
  );
}
