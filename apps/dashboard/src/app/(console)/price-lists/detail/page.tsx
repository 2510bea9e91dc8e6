export { PriceListPage as default } from '../../../../prices/price-list.page';

export const metadata = { title: 'Price list' };
