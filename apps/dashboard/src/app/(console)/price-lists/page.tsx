export { PriceListsPage as default } from '../../../prices/price-lists.page';

export const metadata = { title: 'Prices' };
